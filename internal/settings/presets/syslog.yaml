# Classic or RFC 3339 times. A line without a tag, such as "-- MARK --", has no program.
format: Regexp
format_regexp: '(?P<time>[A-Z][a-z]{2} +\d+ [\d:.]+|\d{4}-[^ ]+) (?P<host>[^ ]+)(?: +(?P<program>[^ :\[]+(?:[:\[][^ :\[]*)*?)(?:\[(?P<pid>\d{1,9})\])?:)?(?: (?P<message>.*))?'
columns:
  - { name: time, type: DateTime64(6) }
  - { name: host, type: String }
  - { name: program, type: String }
  - { name: pid, type: Nullable(UInt32) }
  - { name: message, type: String }

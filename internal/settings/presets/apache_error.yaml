# Apache 2.2 and 2.4. What a CGI script prints has only a message.
format: Regexp
format_regexp: '(?:\[(?P<time>[A-Z][a-z]{2} [A-Z][a-z]{2} [^\]]+|\d{4}-[^\]]+)\] \[(?:(?P<module>[^\]:]*):)?(?P<level>\w+)\](?: \[pid (?P<pid>\d+)[^\]]*\])?(?: \[(?:client|remote) (?P<client>[^ ]+)\])? ?)?(?P<message>.*)'
columns:
  - { name: time, type: Nullable(DateTime64(6)) }
  - { name: module, type: Nullable(String) }
  - { name: level, type: String }
  - { name: pid, type: Nullable(UInt32) }
  - { name: client, type: Nullable(String) }
  - { name: message, type: String }

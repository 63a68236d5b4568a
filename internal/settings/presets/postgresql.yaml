# The stderr log, with the log_line_prefix '%m [%p] ' or Debian's '%m [%p] %q%u@%d '.
multiline:
  start_pattern: '^\d{4}-\d\d-\d\d \d\d:'
format: Regexp
format_regexp: '(?P<time>[^ ]+ [^ ]+ [^ ]+) \[(?P<pid>\d+)(?:-\d+)?\] (?:(?P<user>[^\n]*?)@(?P<database>[^@\n]*?) )??(?P<level>[^ :@]+) ?:  (?P<message>.*)'
columns:
  - { name: time, type: DateTime64(3) }
  - { name: pid, type: UInt32 }
  - { name: user, type: Nullable(String) }
  - { name: database, type: Nullable(String) }
  - { name: level, type: String }
  - { name: message, type: String }

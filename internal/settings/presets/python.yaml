# The logging module, Flask, Gunicorn and Celery. What stands between the time and the level is the `context`.
multiline:
  start_pattern: '^\[?\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d'
format: Regexp
format_regexp: '\[?(?P<time>\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d(?::?\d\d)?| [+-]\d\d:?\d\d| UTC| GMT)?)[\]:,| \t]*(?:- +)?(?:-?(?:(?P<context>[^\n]*?[^\n :|-])[ \t:|-]*)??\[? *\b(?P<level>TRACE|DEBUG|INFO|SUCCESS|WARNING|WARN|ERROR|CRITICAL|FATAL)(?: *[\]:,|]|/(?P<process>[^\] ]+)\]|[ \t-]|(?m:$))[ \t:]*(?:[-|] +)?)?(?P<message>[^\n]*)(?:\n+(?P<trace>.*[^\n]))?\n*'
columns:
  - { name: time, type: DateTime64(3) }
  - { name: level, type: String }
  - { name: context, type: Nullable(String) }
  - { name: message, type: String }
  - { name: trace, type: Nullable(String) }

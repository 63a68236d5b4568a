# Logback, Log4j, Spring Boot and Tomcat. What stands between the time and the level is the `context`.
multiline:
  start_pattern: '^\[?(?:\d{4}[-/]\d\d[-/]\d\d|\d\d[- ][A-Z][a-z]{2}[- ]\d{4})[ T]\d\d:\d\d'
format: Regexp
format_regexp: '\[?(?P<time>(?:\d{4}[-/]\d\d[-/]\d\d|\d\d[- ][A-Z][a-z]{2}[- ]\d{4})[ T]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d(?::?\d\d)?| [+-]\d\d:?\d\d| UTC| GMT)?)[\]:,| \t]*(?:- +)?(?:(?:(?P<context>[^\n]*?[^\n :|-])[ \t:|-]*)??\[? *\b(?P<level>TRACE|DEBUG|INFO|WARNING|WARN|ERROR|FATAL|SEVERE|CONFIG|FINEST|FINER|FINE)(?: *[\]:,|]|[ \t]|(?m:$))[ \t:]*(?:[-|] +)?)?(?P<message>[^\n]*)(?:\n+(?P<trace>.*[^\n]))?\n*'
columns:
  - { name: time, type: DateTime64(3) }
  - { name: level, type: String }
  - { name: context, type: Nullable(String) }
  - { name: message, type: String }
  - { name: trace, type: Nullable(String) }

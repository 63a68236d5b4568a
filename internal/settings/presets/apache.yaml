# The common, combined and vhost_combined access logs. What follows them goes to `extra`.
format: Regexp
format_regexp: '(?:(?P<vhost>[^ :]+:\d+) )?(?P<client>[^ ,]+(?:, ?[^ ,]+)*) [^ ]+ (?P<user>[^ ]*(?: [^ ]*)*?) \[(?P<time>\d[^\[\]]*)\] "(?P<request>(?:(?P<method>[\w-]+) )?(?P<path>[^ "\\]*(?:(?: |\\.)[^ "\\]*)*?)(?: (?P<protocol>HTTP/[\d.]+))?)" (?P<status>\d+|-) (?P<bytes>\d+|-)(?: "(?P<referer>[^"\\]*(?:\\.[^"\\]*)*)" "(?P<agent>[^"\\]*(?:\\.[^"\\]*)*)")?(?:[ \t](?P<extra>.*))?'
columns:
  - { name: time, type: DateTime }
  - { name: vhost, type: Nullable(String) }
  - { name: client, type: String }
  - { name: user, type: String }
  - { name: method, type: String, default: '""' }
  - { name: path, type: String }
  - { name: protocol, type: String, default: '""' }
  - { name: status, type: UInt16 }
  - { name: bytes, type: UInt64 }
  - { name: referer, type: String, default: '""' }
  - { name: agent, type: String, default: '""' }
  - { name: extra, type: Nullable(String) }

# The kubelet's /var/log/pods/NAMESPACE_POD_UID/CONTAINER/N.log, or the links to them in /var/log/containers.
container: auto
catch_up_rotated: true
partial_line_timeout: 5s
path_regexp: '/(?P<pod>[^/_]+)_(?P<namespace>[^/_]+)_(?P<container>[^/_]+)-[0-9a-f]{64}\.log$|/(?P<namespace>[^/_]+)_(?P<pod>[^/_]+)_[^/_]+/(?P<container>[^/]+)/[^/]+$'
columns:
  - { name: namespace }
  - { name: pod }
  - { name: container }
  - { name: stream, field: _container_stream }
  - { name: time, field: _container_time, type: DateTime64(9) }
  - { name: message, type: String }

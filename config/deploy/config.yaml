# Copies new lines of /var/log/*.log to the journal. Put your own paths and
# output here: the service reloads this file when it is saved. There are
# examples in /usr/share/doc/connect-filelog/config.
input:
  filelog:
    paths: [ "${LOG_DIR:/var/log}/*.log" ]
    exclude: [ daemon.log ] # rsyslog copies this service's own output there.
    start_position: end
    metadata_dir: ${STATE_DIR:/var/lib/connect-filelog}/default

output:
  stdout: {}

metrics:
  prometheus: {} # At http://127.0.0.1:4195/metrics

# Container logs as rows that name their namespace, pod and container.
input:
  filelog:
    paths: [ "${LOG_DIR:/var/log/pods}/*/*/*.log" ]
    exclude: [ "**/*_connect-filelog-*/**" ] # Its own output would come back to it.
    metadata_dir: ${STATE_DIR:/var/lib/connect-filelog}/kubernetes
    preset: kubernetes
    emit: blocks

output:
  stdout: {}

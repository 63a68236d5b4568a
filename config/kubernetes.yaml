# Container logs as rows that name their node, namespace, pod and container.
input:
  filelog:
    paths: [ "${LOG_DIR:/var/log/pods}/*/*/*.log" ]
    exclude: [ "**/*_connect-filelog-*/**" ] # Its own output would come back to it.
    metadata_dir: ${STATE_DIR:/var/lib/connect-filelog}/kubernetes
    preset: kubernetes
    emit: blocks
    columns: # The DaemonSet sets NODE_NAME.
      - { name: node, type: String, materialized: 'env("NODE_NAME").or(hostname())' }

output:
  stdout: {}

# Java logs, each stack trace in one row with the line that introduces it.
input:
  filelog:
    paths: [ "${LOG_DIR:/var/log/my_app}/*.log" ]
    metadata_dir: ${STATE_DIR:/var/lib/connect-filelog}/java
    catch_up_rotated: true
    preset: java
    timezone: UTC # The zone that the application logs in.
    emit: blocks

output:
  stdout: {}

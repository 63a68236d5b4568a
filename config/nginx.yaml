# nginx's access log as typed rows.
input:
  filelog:
    paths: [ "${LOG_DIR:/var/log/nginx}/access.log" ]
    metadata_dir: ${STATE_DIR:/var/lib/connect-filelog}/nginx
    catch_up_rotated: true
    preset: nginx
    emit: blocks
    columns: # These are added to the preset's.
      - { name: request, type: String }
      - { name: failed, type: Bool, materialized: this.status >= 500 }

output:
  stdout: {}

# Good records go to one file, and bad ones to another with their cause.
input:
  filelog:
    paths: [ "${LOG_DIR:/var/log/my_app}/*.log" ]
    metadata_dir: ${STATE_DIR:/var/lib/connect-filelog}/dead-letter
    catch_up_rotated: true
    format: JSONEachRow
    handle_error_mode: stream

output:
  switch:
    cases:
      - check: errored()
        output:
          processors:
            - mapping: 'root = { "path": @_path, "offset": @_offset, "error": @_error, "record": @_raw_record }'
          file:
            path: ${OUT_DIR:/var/lib/connect-filelog}/dead-letter.jsonl
      - output:
          file:
            path: ${OUT_DIR:/var/lib/connect-filelog}/good.jsonl

# Each line as a record in Redpanda or Kafka. A file's lines share a key, and so stay in order.
input:
  filelog:
    paths: [ "${LOG_DIR:/var/log/my_app}/*.log" ]
    metadata_dir: ${STATE_DIR:/var/lib/connect-filelog}/redpanda
    catch_up_rotated: true

output:
  redpanda:
    seed_brokers: [ "${KAFKA_BROKERS:127.0.0.1:9092}" ]
    topic: ${KAFKA_TOPIC:logs}
    key: ${! @_file_id }
    metadata:
      include_prefixes: [ _path, _offset ] # The key and _offset tell a repeat.
    max_in_flight: 1 # With more, batches may overtake each other.

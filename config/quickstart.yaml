# Prints each line of the sample logs with its file name and offset.
# Set LOG_DIR to follow another directory.
http:
  enabled: false

input:
  filelog:
    paths: [ "${LOG_DIR:config/sample}/*.log" ]
    catch_up_rotated: true

output:
  processors:
    - mapping: root = "%s:%d %s".format(@_filename, @_offset, content())
  stdout: {}

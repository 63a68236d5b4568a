# The csvlog. Versions before 14 lack the last columns.
multiline:
  start_pattern: '^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3} [^ ,]+,[",]'
format: CSV
input_format_csv_allow_variable_number_of_columns: true
columns:
  - { name: time, type: DateTime64(3) }
  - { name: user, type: Nullable(String) }
  - { name: database, type: Nullable(String) }
  - { name: pid, type: UInt32 }
  - { name: client, type: Nullable(String) }
  - { name: session_id, type: String }
  - { name: session_line, type: UInt64 }
  - { name: command_tag, type: Nullable(String) }
  - { name: session_start, type: DateTime }
  - { name: virtual_transaction_id, type: Nullable(String) }
  - { name: transaction_id, type: UInt64 }
  - { name: level, type: String, default: 'throw("the record is no row of a csvlog")' }
  - { name: sql_state, type: String }
  - { name: message, type: String }
  - { name: detail, type: Nullable(String) }
  - { name: hint, type: Nullable(String) }
  - { name: internal_query, type: Nullable(String) }
  - { name: internal_query_position, type: Nullable(UInt32) }
  - { name: context, type: Nullable(String) }
  - { name: query, type: Nullable(String) }
  - { name: query_position, type: Nullable(UInt32) }
  - { name: location, type: Nullable(String) }
  - { name: application, type: Nullable(String) }
  - { name: backend_type, type: Nullable(String) }
  - { name: leader_pid, type: Nullable(UInt32) }
  - { name: query_id, type: Nullable(Int64) }

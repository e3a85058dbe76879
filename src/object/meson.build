runtime_src += files(
  'arena.c',
  'index_table.c',
  'object.c',
  'status.c',
)

# STATUS(CM_SUCCESS)... for each enumerator of cm_status.
runtime_src += custom_target(input: '../../include/cm_status.h', output: 'status_list.h', capture: true,
  command: [find_program('sed'), '-nE', '/^ +CM_/ { s/^ +/STATUS(/; s/ =.*/)/p }', '@INPUT@'])

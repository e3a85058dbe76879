runtime_src += files(
  'copy.c',
  'event.c',
  'handover.c',
  'holds.c',
  'operation.c',
  'print.c',
  'queue.c',
  'scheduler.c',
  'surface_failure.c',
  'sync_file.c',
  'trace.c',
)

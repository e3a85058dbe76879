runtime_src += files(
  'copy.c',
  'event.c',
  'operation.c',
  'print.c',
  'queue.c',
  'scheduler.c',
  'trace.c',
)

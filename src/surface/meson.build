runtime_src += files(
  'format.c',
  'layout.c',
  'manager.c',
  'surface.c',
  'transfer.c',
)

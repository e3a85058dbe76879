runtime_src += files(
  'format.c',
  'layout.c',
  'manager.c',
  'share.c',
  'surface.c',
  'transfer.c',
  'va.c',
)

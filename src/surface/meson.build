runtime_src += files(
  'dmabuf.c',
  'format.c',
  'layout.c',
  'manager.c',
  'surface.c',
  'transfer.c',
  'va.c',
)

runtime_src += files(
  'copy_at.c',
  'dmabuf.c',
  'format.c',
  'layout.c',
  'manager.c',
  'surface.c',
  'transfer.c',
  'va.c',
)

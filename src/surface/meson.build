runtime_src += files(
  'address.c',
  'copy_at.c',
  'dmabuf.c',
  'format.c',
  'layout.c',
  'manager.c',
  'media.c',
  'surface.c',
  'transfer.c',
  'va.c',
)

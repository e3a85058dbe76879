# The command checks its options with this one, in any build.
vgpu_src += files('settings.c')

if have_vgpu
  vgpu_src += files('observer.c', 'profile.c', 'stretch.c', 'values.c', 'watch.c')
endif

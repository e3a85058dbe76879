# The command reads journals and suppression files too, so these two are in any build.
vgpu_src += files('record.c', 'suppressions.c')
vgpu_deps += dependency('libcjson')

if have_vgpu
  vgpu_src += files('kernel_names.c', 'launch.c', 'report.c', 'timeline.c', 'wording.c')
endif

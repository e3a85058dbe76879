tests += {'name': 'drm/bo', 'sources': files('bo.c'), 'dependencies': gem}
tests += {'name': 'drm/node', 'sources': files('node.c'), 'dependencies': [runtime, vgpu,
  declare_dependency(link_args: ['-Wl,--wrap=open64,--wrap=stat64,--wrap=access,--wrap=fopen64',
    '-Wl,--wrap=drmIoctl,--wrap=drmGetRenderDeviceNameFromFd'])]}

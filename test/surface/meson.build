tests += {'name': 'surface/dmabuf', 'sources': files('dmabuf.c'),
  'dependencies': [libcmrt_dep, util, libdrm_headers, threads, test_kernels]}
tests += {'name': 'surface/va', 'sources': files('va.c'), 'c_args': node_args, 'depends': node_programs,
  'dependencies': [libcmrt_dep, corpus, test_kernels, dependency('libva'), dependency('libva-drm')]}
tests += {'name': 'surface/foreign', 'sources': files('foreign.c'), 'c_args': node_args, 'depends': node_programs,
  'dependencies': [rig, test_kernels, libcmrt_dep, libdrm_headers, dependency('libva'), dependency('libva-drm')]}
foreach name : ['limits', 'manager', 'staging', 'transfer']
  tests += {'name': 'surface/' + name, 'sources': files(name + '.c'), 'dependencies': [rig, test_kernels, libcmrt_dep]}
endforeach

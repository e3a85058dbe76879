foreach name : ['events', 'threads']
  tests += {'name': 'queue/' + name, 'sources': files(name + '.c'), 'dependencies': [rig, test_kernels, libcmrt_dep]}
endforeach

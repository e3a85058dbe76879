foreach name : ['copies', 'events', 'failed_writers', 'mappings', 'sharing', 'threads']
  tests += {'name': 'queue/' + name, 'sources': files(name + '.c'), 'dependencies': [rig, test_kernels, libcmrt_dep]}
endforeach

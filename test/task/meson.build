foreach name : ['atom', 'media_units', 'opencl', 'tasks']
  tests += {'name': 'task/' + name, 'sources': files(name + '.c'), 'dependencies': [rig, test_kernels, libcmrt_dep]}
endforeach
tests += {'name': 'task/print_format', 'sources': files('print_format.c'), 'dependencies': runtime}

tests += {'name': 'hal/pattern', 'sources': files('pattern.c'), 'dependencies': hal}
tests += {'name': 'hal/faults', 'sources': files('faults.c'), 'dependencies': [hal, isa_loader, test_kernels]}
foreach name : ['batch', 'dependencies', 'threads']
  tests += {'name': 'hal/' + name, 'sources': files(name + '.c'),
    'dependencies': [libcmrt_dep, util, test_kernels]}
endforeach

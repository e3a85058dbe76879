foreach name : ['builtin', 'pocl']
  tests += {'name': 'filter/' + name, 'sources': files(name + '.c'), 'dependencies': [shell, workloads],
    'depends': cmrt, 'timeout': 900}
endforeach

foreach name : ['engines', 'references']
  tests += {'name': 'corpus/' + name, 'sources': files(name + '.c'), 'dependencies': [corpus, workloads, libm],
    'depends': cmrt, 'timeout': 900}
endforeach

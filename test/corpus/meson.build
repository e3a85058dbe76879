foreach name : ['engines', 'references']
  tests += {'name': 'corpus/' + name, 'sources': files(name + '.c'), 'dependencies': [corpus, workloads, libm],
    'depends': cmrt, 'timeout': 900}
endforeach
tests += {'name': 'corpus/motion', 'sources': files('motion.c'), 'dependencies': [corpus, shell, util, workloads],
  'c_args': '-DPICTURE="@0@"'.format(meson.project_source_root() / 'docs/before-after.jpg'), 'depends': cmrt}

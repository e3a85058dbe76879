denied_node = shared_module('denied_node', 'denied_node.c', override_options: ['b_sanitize=none'])
foreach name : ['commands', 'denoise']
  tests += {'name': 'cli/' + name, 'sources': files(name + '.c'),
    'dependencies': [cisa_writer, corpus, shell], 'depends': [cmrt, denied_node],
    'c_args': '-DDENIED_NODE="@0@"'.format(denied_node.full_path())}
endforeach
tests += {'name': 'cli/examination', 'sources': files('examination.c'), 'dependencies': [shell, util], 'depends': cmrt}
tests += {'name': 'cli/install', 'sources': files('install.c'), 'dependencies': [shell, util],
  'depends': [cmrt, install_scripts], 'c_args': '-DSOURCE_DIR="@0@"'.format(meson.project_source_root())}
tests += {'name': 'cli/selftest', 'sources': files('selftest.c'), 'c_args': node_args, 'depends': node_programs,
  'dependencies': [selftest_features,
    declare_dependency(link_args: '-Wl,--wrap=cm_queue_launch,--wrap=cm_sampler_create')]}

tests += {'name': 'isa_loader/corpus', 'sources': files('corpus.c'), 'dependencies': corpus}
tests += {'name': 'isa_loader/cisa', 'sources': files('cisa.c'), 'dependencies': [cisa_writer, isa_loader]}
tests += {'name': 'isa_loader/build', 'sources': files('build.c'), 'dependencies': isa_loader}
tests += {'name': 'isa_loader/zebin', 'sources': files('zebin.c'), 'dependencies': isa_loader,
  'c_args': '-DSOURCE_PATH="@0@"'.format(meson.current_source_dir() / 'zebin.cl')}
tests += {'name': 'isa_loader/finalize', 'sources': files('finalize.c'), 'dependencies': corpus}

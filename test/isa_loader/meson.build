tests += {'name': 'isa_loader/corpus', 'sources': files('corpus.c'), 'dependencies': corpus}
tests += {'name': 'isa_loader/cisa', 'sources': files('cisa.c'), 'dependencies': [cisa_writer, isa_loader]}
tests += {'name': 'isa_loader/build', 'sources': files('build.c'), 'dependencies': isa_loader}
tests += {'name': 'isa_loader/zebin', 'sources': files('zebin.c'), 'dependencies': isa_loader,
  'c_args': '-DSOURCE_PATH="@0@"'.format(meson.current_source_dir() / 'zebin.cl')}
tests += {'name': 'isa_loader/finalize', 'sources': files('finalize.c'), 'dependencies': corpus}

# Stand-ins for libocloc, in each way that a release of it behaves.
fake_oclocs = []
foreach kind : ['current', 'legacy', 'whole', 'without_igc']
  fake_oclocs += shared_module('ocloc_' + kind, 'fake_ocloc.c', c_args: '-DKIND="@0@"'.format(kind),
    override_options: ['b_sanitize=none'])
endforeach
if meson.is_cross_build()
  skipped += {'isa_loader/choice': 'scripts/check-aarch64 runs the host\'s cmrt-igc, which cannot load these fakes'}
else
  tests += {'name': 'isa_loader/choice', 'sources': files('choice.c'), 'dependencies': [isa_loader, shell],
    'depends': fake_oclocs, 'c_args': '-DFAKES_DIR="@0@"'.format(meson.current_build_dir())}
endif

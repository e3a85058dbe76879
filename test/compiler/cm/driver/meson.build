fake_back_end = shared_module('ocloc_crashing', 'fake_back_end.c', override_options: ['b_sanitize=none'])
foreach name : ['diagnostics', 'programs', 'tools']
  tests += {'name': 'cm/' + name, 'sources': files(name + '.c'), 'dependencies': [isa_loader, libcmrt_dep, shell],
    'depends': [cmrt, fake_back_end], 'c_args': '-DFAKE_BACK_END="@0@"'.format(fake_back_end.full_path())}
endforeach

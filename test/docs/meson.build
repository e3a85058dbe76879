tests += {'name': 'docs/pages', 'sources': files('pages.c'), 'dependencies': [corpus, shell],
  'c_args': '-DSOURCE_DIR="@0@"'.format(meson.project_source_root()), 'depends': [cmrt, plugins]}

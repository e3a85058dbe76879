tests += {'name': 'baseline/images', 'sources': files('images.c'), 'dependencies': [eu_rig]}

test('scripts/boundaries', find_program('boundaries'), suite: 'scripts', timeout: 120)

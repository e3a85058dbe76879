# Strict C99 against the shared library, as a user would build them. test/examples.c runs them.
examples = []
foreach name : ['first', 'histogram', 'pipeline', 'cm/blur', 'cm/histogram', 'cm/integral', 'cm/matrix_product',
    'cm/motion', 'cm/prefix_sum', 'cm/transpose']
  examples += executable(name.underscorify(), name + '.c', dependencies: libcmrt_dep,
    override_options: ['c_std=c99', 'warning_level=3'])
endforeach

examples += executable('video', 'video.c', dependencies: libcmrt_video_dep,
  override_options: ['c_std=c99', 'warning_level=3'])

if have_vgpu
  test('examples/output', executable('test_examples', '../test/examples.c', include_directories: test_inc,
      c_args: ['-DEXAMPLE_DIR="@0@"'.format(meson.current_build_dir()),
        '-DKERNEL_DIR="@0@"'.format(meson.current_source_dir() / 'cm')],
      dependencies: [cmocka, shell]),
    suite: 'examples', env: test_env, depends: [examples, test_companions], timeout: 300)
else
  test('examples/output', skip_test, args: ['examples/output', no_vgpu], suite: 'examples', protocol: 'tap')
endif

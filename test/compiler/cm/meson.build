cm_harness = declare_dependency(dependencies: [libcmrt_dep, libm],
  link_with: static_library('cm_harness', 'harness.c', include_directories: [test_inc, public_inc],
    dependencies: cmocka, c_args: '-DTEST_SOURCE_DIR="@0@"'.format(meson.current_source_dir())))

# NAME.c has the plain C for the kernels of NAME.cm.
cm_language_tests = [
  'atomics',
  'bit_functions',
  'buffers',
  'control_flow',
  'dependencies',
  'float_functions',
  'groups',
  'hardware',
  'images',
  'integers',
  'kernels',
  'motion_estimation',
  'neighbours',
  'operators',
  'printf',
  'reductions',
  'regions',
  'sampler',
  'shared_virtual_memory',
  'standard_headers',
  'template_library',
  'video_sampler',
]
foreach name : cm_language_tests
  tests += {'name': 'cm/' + name, 'sources': files(name + '.c'), 'dependencies': cm_harness}
endforeach

test('cm/mistakes', find_program('mistakes.py'), args: cmrt, suite: 'cm', protocol: 'tap', env: test_env,
  depends: test_companions, timeout: 300)
if have_vgpu
  test('cm/random', find_program('random_kernels.py'), args: [cmrt, '0', '20'], suite: 'cm', protocol: 'tap',
    env: test_env, depends: test_companions, timeout: 300)
else
  skipped += {'cm/random': no_vgpu}
endif

subdir('driver')

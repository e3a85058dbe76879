# The suite of real programs. scripts/programs runs all of it, and the tests a sample.
level_zero = dependency('libze_loader', required: false, include_type: 'system')
if level_zero.found()
  executable('level_zero', 'clients/level_zero.c', dependencies: level_zero,
    override_options: ['b_sanitize=none'])
endif

# What needs no package beyond those of the other tests.
programs_sample = ['^vaapi/(scale-down|to-bgra|hue|overlay-alpha)/tgl', '^qsv/vpp-hue/icl',
  '^gstreamer/scale/tgl', '^opencl/(program|overlay)/tgl']
if not have_vgpu
  skipped += {'programs/sample': no_vgpu}
elif get_option('b_sanitize') != 'none'
  skipped += {'programs/sample': 'the sanitizers refuse Intel\'s drivers'}
else
  test('programs/sample', find_program('run.py'), suite: 'programs', protocol: 'tap', timeout: 600,
    args: ['--build', meson.project_build_root(), '--jobs', '1', programs_sample],
    env: {'PYTHONDONTWRITEBYTECODE': '1'}, depends: [cmrt, companions, node_module])
endif

"""A gpuledger.yaml in the current folder can name commands, so it is used only if no one else controls it."""

import os
import unittest

import harness

OTHER_USER = 54321
needs_root = unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")


class LocalConfiguration(harness.TestCase):
    def setUp(self):
        self.here = self.dump_site()
        self.here.configure(inventory=[{"command": ["sh", "-c", f"touch ran; cat '{self.here.recording.inventory}'"]}])
        self.here.config.chmod(0o644)

    def bare_run(self, expect, named=None):
        result = harness.gpuledger("run", cwd=self.here.folder, env={"GPULEDGER_CONFIG": named}, expect=expect)
        self.assertEqual((self.here.folder / "ran").exists(), expect == 0)
        return result.stderr

    def test_a_file_that_others_can_write_is_refused_until_the_hint_is_followed(self):
        for mode in (0o664, 0o646):
            self.here.config.chmod(mode)
            self.assertIn("chmod go-w gpuledger.yaml", self.bare_run(2))
        self.here.config.chmod(0o644)
        self.bare_run(0)

    def test_a_file_that_is_named_is_trusted(self):
        self.here.config.chmod(0o666)
        self.bare_run(0, named="gpuledger.yaml")
        self.here.run("run")

    @needs_root
    def test_the_file_of_another_user_is_refused(self):
        os.chown(self.here.config, OTHER_USER, -1)
        self.assertRegex(self.bare_run(2), f"(?s)uid {OTHER_USER}.*--config gpuledger.yaml")

    @needs_root
    def test_both_a_link_and_its_target_must_be_trusted(self):
        target = self.here.config.rename(self.here.folder / "real.yaml")
        self.here.config.symlink_to(target)
        for path in (target, self.here.config):
            os.lchown(path, OTHER_USER, -1)
            self.assertIn("belongs to another user", self.bare_run(2))
            os.lchown(path, 0, -1)
        self.bare_run(0)

    def test_a_pipe_is_refused_without_waiting_for_it(self):
        self.here.config.unlink()
        os.mkfifo(self.here.config, 0o600)
        self.assertIn("not a plain file", self.bare_run(2))

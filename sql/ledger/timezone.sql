SELECT value FROM setting WHERE key = 'timezone';

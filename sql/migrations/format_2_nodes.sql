ALTER TABLE node_sighting RENAME TO observed_capacity;

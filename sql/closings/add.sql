INSERT INTO closing (id, time_from, time_to, label, closed_at, reason, version, terms, previous_digest, digest)
VALUES (:closing, :from, :to, :label, :closed_at, :reason, :version, :terms, :previous_digest, :digest);

SELECT time_start, time_end, tres, nodelist FROM step WHERE job = :job AND step_id = :id AND het_component = :component;

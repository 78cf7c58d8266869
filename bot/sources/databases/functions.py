"""The functions that a query may call. Each only computes a value from its arguments or from the clock."""

_AGGREGATES = """
    any_value approx_count_distinct array_agg avg bit_and bit_or bit_xor bool_and bool_or corr count count_big count_if
    covar_pop covar_samp every group_concat grouping listagg max median min mode percentile_cont percentile_disc
    regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy std stddev stddev_pop
    stddev_samp stdev string_agg sum total var_pop var_samp variance
    cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number"""
_NUMBERS = """
    abs acos asin atan atan2 cbrt ceil ceiling cos cot degrees div exp floor ln log log10 log2 mod pi pow power radians
    rand random round sign sin sqrt tan trunc truncate width_bucket"""
_TEXT = """
    ascii btrim char char_length character_length charindex chr concat concat_ws elt field find_in_set format glob hex
    initcap instr lcase left len length like locate lower lpad ltrim md5 mid octet_length overlay position printf
    regexp_count regexp_instr regexp_like regexp_match regexp_matches regexp_replace regexp_split_to_array
    regexp_split_to_table regexp_substr replace reverse right rpad rtrim split_part starts_with strcmp string_to_array
    strpos substr substring substring_index to_number translate trim ucase unaccent unicode upper"""
CLOCK = frozenset(
    """curdate current_date current_time current_timestamp curtime getdate localtime localtimestamp now sysdate
    utc_date utc_time utc_timestamp""".split()  # noqa: SIM905
)
_TIMES = """
    adddate addtime age convert_tz date date_add date_bin date_format date_part date_sub date_trunc dateadd datediff
    datename datepart datetime datetrunc day dayname dayofmonth dayofweek dayofyear eomonth extract from_days
    from_unixtime hour isfinite julianday justify_days justify_hours justify_interval last_day make_date make_interval
    make_time make_timestamp make_timestamptz makedate maketime minute month monthname period_add period_diff quarter
    sec_to_time second str_to_date strftime subdate subtime time time_format time_to_sec timediff timestamp timestampadd
    timestampdiff timezone to_char to_date to_days to_timestamp unix_timestamp unixepoch week weekday weekofyear year
    yearweek"""
_STRUCTURES = """
    array array_length array_position array_to_string cardinality generate_series row unnest
    json_array_elements json_array_elements_text json_array_length json_contains json_each json_each_text json_extract
    json_extract_path json_extract_path_text json_keys json_length json_object_keys json_type json_typeof json_unquote
    json_valid json_value jsonb_array_elements jsonb_array_elements_text jsonb_array_length jsonb_each jsonb_each_text
    jsonb_extract_path jsonb_extract_path_text jsonb_object_keys jsonb_typeof"""
_CHOICES = "all any cast coalesce convert exists greatest if ifnull iif isnull least nullif nvl try_cast typeof"

ALLOWED = CLOCK.union(*(names.split() for names in (_AGGREGATES, _NUMBERS, _TEXT, _TIMES, _STRUCTURES, _CHOICES)))

"""What looks wrong in the records: typing slips, odd samples and columns mapped wrongly.

Forecasts and drift checks call `screening.screen`, and the page lists `suspects.find_suspects`.
"""

"""The watts and times that tell kinds of load apart.

Stored features and decoders depend on these, so a new value needs a new name, and new feature ids.
"""

# Steps of compressors, pumps and lamps. Smaller ones are lost in a household meter's noise.
SMALL_STEP_WATTS = (35, 300)
# Above any domestic motor, and below the weakest microwave.
LARGE_LOAD_WATTS = 500
# A wet appliance's element is 1.8 kW or more at 230 V. This leaves room for averaging and a low supply voltage.
HEATER_WATTS = 1400
# A home seldom draws this much above its floor without a heater or a charger.
BUSY_WATTS = 1500

# The floor is the mains without the loads that last less than this: longer than any wash or roast.
FLOOR_S = 3 * 3600
# A second floor, for finding large loads with no model: longer than a car takes to charge.
CHARGING_FLOOR_S = 16 * 3600
# The longest pulse that features and decoders look for: a freezer's run, or a tank's reheating.
LONGEST_PULSE_S = 5400

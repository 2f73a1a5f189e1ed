#pragma once

constexpr long OFFSET = 0;

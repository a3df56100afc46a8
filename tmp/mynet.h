
#include <eml_net.h>
static const float mynet_layer_0_biases[2] = { 1.414772f, 0.965032f };
static const float mynet_layer_0_weights[8] = { 0.427925f, 0.427977f, 0.144121f, -0.199402f, -0.086132f, 0.330696f, -0.033450f, 0.550370f };
static const float mynet_layer_1_biases[2] = { -0.627298f, -0.050827f };
static const float mynet_layer_1_weights[4] = { 1.053707f, 0.323685f, 0.454384f, 1.343719f };
static const float mynet_layer_2_biases[1] = { 1.643406f };
static const float mynet_layer_2_weights[2] = { -1.667488f, 0.319527f };
static float mynet_buf1[4];
static float mynet_buf2[4];
static const EmlNetLayer mynet_layers[3] = { 
{ 2, 4, mynet_layer_0_weights, mynet_layer_0_biases, EmlNetActivationRelu }, 
{ 2, 2, mynet_layer_1_weights, mynet_layer_1_biases, EmlNetActivationRelu }, 
{ 1, 2, mynet_layer_2_weights, mynet_layer_2_biases, EmlNetActivationIdentity } };
static EmlNet mynet = { 3, mynet_layers, mynet_buf1, mynet_buf2, 4 };

    int32_t
    mynet_predict(const float *features, int32_t n_features)
    {
        return eml_net_predict(&mynet, features, n_features);
    }
    

    int32_t
    mynet_regress(const float *features, int32_t n_features, float *out, int32_t out_length)
    {
        return eml_net_regress(&mynet, features, n_features, out, out_length);
    }
    

    float
    mynet_regress1(const float *features, int32_t n_features)
    {
        return eml_net_regress1(&mynet, features, n_features);
    }
    